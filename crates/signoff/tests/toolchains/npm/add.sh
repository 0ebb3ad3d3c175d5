npm add two
