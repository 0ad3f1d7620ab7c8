"""Cases, each a list of symptoms with the acupoints prescribed, and models of them. For research only."""
