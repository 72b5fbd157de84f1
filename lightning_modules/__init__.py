"""The generator, the discriminators, joint training and neural decoding."""
