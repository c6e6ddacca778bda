"""`tabsym doctor`: will this machine give right results?"""
