#error This is for the 910B, and must be left out for the 950.
