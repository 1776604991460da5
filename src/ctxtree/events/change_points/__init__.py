"""Where a sequence changes, after Lungu, Papageorgiou and Kontoyiannis (2022)."""
