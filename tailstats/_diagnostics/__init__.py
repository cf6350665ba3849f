"""What is unusual in a sample, such as dependence or a cap, found before any model is fitted."""
