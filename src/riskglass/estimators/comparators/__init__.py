"""The black boxes that readable models are compared with."""
