// MicroPython includes this, and uses none of it without the select module.
