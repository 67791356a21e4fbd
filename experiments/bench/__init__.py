"""`affray bench`: how fast each interface is, beside other environments."""
