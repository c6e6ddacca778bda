"""Row orders for state-space PFNs: are some better, and can one remove the dependence?"""
