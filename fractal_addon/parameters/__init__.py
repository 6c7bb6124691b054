"""The kinds of parameter, and the base class of the objects that declare them."""
