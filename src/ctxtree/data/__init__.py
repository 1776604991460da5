"""From the user's objects to integer codes."""
