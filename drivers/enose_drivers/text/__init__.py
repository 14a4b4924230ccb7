"""Numbers, units, names, clocks and lines of text, as boards print them and files hold them."""
