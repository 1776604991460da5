"""Which parts of a marked-up document are its text, and where its paragraphs end."""
