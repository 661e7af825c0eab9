# One run on two nodes: docker compose --file docker/compose.yaml up --build
x-node: &node
  build: {context: .., dockerfile: docker/cpu.Dockerfile}
  volumes: [runs:/work/runs]
  entrypoint: [torchrun, --nnodes=2, --master_addr=first, --master_port=29500]
  command: [-m, vegan, fit, --data=Synthetic, --data.rows=16000]

services:
  first:
    <<: *node
    environment: {PET_NODE_RANK: 0}
  second:
    <<: *node
    environment: {PET_NODE_RANK: 1}

volumes:
  runs:
