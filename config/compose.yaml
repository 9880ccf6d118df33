# A node, and your agent beside it. Make a node credential (docs/running.md), and then from the project's root:
#
#   sudo chown 10001 node.credential    # The container's user.
#   export CREDENTIAL=$PWD/node.credential PUBLIC_URL=http://my-host:7702
#   docker compose -f config/compose.yaml up -d --build
#   docker compose -f config/compose.yaml exec node agent-node invite /sales
#
# To run your agent beside it, set AGENT_IMAGE and add `--profile agent`. The agent finds the node in AGENT_NODE_URL, and
# its token in the file that AGENT_NODE_TOKEN_FILE names.
#
# To encrypt the home, add the password as a secret, put its path in AGENT_NODE_PASSWORD_FILE, and run once:
#
#   docker compose -f config/compose.yaml run --rm node encrypt

name: agent-node

services:
  node:
    image: agent-node:0.2.0
    build:
      context: ..
      dockerfile: config/Dockerfile
    command:
      - serve
      - --port=7701
      - --peer-host=0.0.0.0
      - --peer-port=7702
      - --public-url=${PUBLIC_URL:?the URL at which peers reach port 7702}
      - --token-file=/run/agent-node/token
    environment:
      AGENT_NODE_CREDENTIAL: /run/secrets/node
    secrets: [node]
    ports: ["7702:7702"]
    volumes:
      - data:/data
      - token:/run/agent-node
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 30s

  agent:
    profiles: [agent]
    image: ${AGENT_IMAGE:-your-agent}
    # The local API listens on loopback only, so the agent joins the node's network.
    network_mode: service:node
    depends_on:
      node:
        condition: service_healthy
    environment:
      AGENT_NODE_URL: http://127.0.0.1:7701
      AGENT_NODE_TOKEN_FILE: /run/agent-node/token
    group_add: ["10001"]
    volumes:
      - token:/run/agent-node:ro

secrets:
  node:
    file: ${CREDENTIAL:?the path of a node credential}

volumes:
  data:
  token:
