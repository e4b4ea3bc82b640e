"""The documents that users write and apps return, each defined once."""
