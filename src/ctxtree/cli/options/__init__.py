"""The groups of options that commands share. A command takes a group as one parameter."""
