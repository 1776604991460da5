"""What a fit leaves. Nothing here knows of training or of scikit-learn."""
