"""Model files and matrix stores, and every migration of their formats."""
