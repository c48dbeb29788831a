"""The kinds of case, behind one interface: how each is retrieved and written down."""
