"""Which cell a name may mean, and what an operator's joins amount to."""
