"""What the model is told of earlier turns and earlier conversations."""
