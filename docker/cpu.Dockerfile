# From the repository's root: docker build --file docker/cpu.Dockerfile --tag vegan:cpu .
FROM python:3.14-slim

# torch's default wheels carry gigabytes of CUDA. Set this to the index of its CPU wheels.
ARG TORCH_INDEX=""

WORKDIR /opt/vegan
COPY pyproject.toml README.md LICENSE ./
COPY vegan vegan
COPY configs configs
# hadolint ignore=DL3013
RUN pip install --no-cache-dir ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} \
        torch==2.16.0 torchvision==0.29.2 \
    && pip install --no-cache-dir . \
    && useradd --create-home --uid 1000 vegan \
    && install --directory --owner vegan /work /work/runs

USER 1000
WORKDIR /work
ENTRYPOINT ["vegan"]
CMD ["--help"]
