"""Model, compare, cluster and classify sequences of symbols with context trees."""

import lazy_loader

__version__ = "0.3.0"

# Names load on first use, since scikit-learn and Numba take seconds to import.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("bounds", "report", "_unpickle")]
