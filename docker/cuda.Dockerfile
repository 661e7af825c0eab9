# From the repository's root: docker build --file docker/cuda.Dockerfile --tag vegan:cuda .
# torch's wheels carry the CUDA libraries, and `docker run --gpus all` brings the host's driver.
FROM python:3.14

ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility

WORKDIR /opt/vegan
COPY pyproject.toml README.md LICENSE ./
COPY vegan vegan
COPY configs configs
RUN pip install --no-cache-dir torch==2.16.0 torchvision==0.29.2 . \
    && useradd --create-home --uid 1000 vegan \
    && install --directory --owner vegan /work /work/runs

USER 1000
WORKDIR /work
ENTRYPOINT ["vegan"]
CMD ["--help"]
