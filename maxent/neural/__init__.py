"""The joint model: a small recurrent network that rescores the best translations."""
