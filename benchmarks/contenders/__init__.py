"""The two servers of the side-by-side benchmark, behind one interface."""
