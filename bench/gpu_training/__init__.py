"""Training on a GPU: ResNet-50 beside PyTorch, and the quality of LeNet and the GPT beside the CPU."""
