"""The judges that are pretrained models. None of them guides training or decoding."""
