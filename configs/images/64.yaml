# For images of 64 pixels, on a GPU. Add --data.path, and a --model if VECGAN is not the one.
data:
  class_path: ImageFolder
  init_args:
    size: 64
    batch_size: 64
trainer:
  max_steps: 60000
