"""The simulations of Lopes's 2024 slides on Minnesota DART, as workflow targets."""
