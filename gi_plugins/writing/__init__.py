"""Guards written answers, which have no gold (Rothwell et al. 2015)."""
