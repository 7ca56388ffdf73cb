"""The prover and its rules."""
