"""A model whose contexts hold the attributes of events as well as the events."""
