"""The models of the three studies, and honest ways to compare, explain and use them."""
