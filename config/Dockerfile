# From the project's root: docker build -f config/Dockerfile -t agent-node:0.2.0 .
FROM python:3.12-slim AS build
WORKDIR /src
COPY requirements/run.lock ./
RUN python -m venv /opt/agent-node && /opt/agent-node/bin/pip install --no-cache-dir -r run.lock
COPY pyproject.toml README.md LICENSE ./
COPY identity identity
COPY node node
RUN /opt/agent-node/bin/pip install --no-cache-dir --no-deps .

FROM python:3.12-slim
RUN useradd --uid 10001 --user-group --home-dir /data agent-node \
    && install -d -o 10001 -g 10001 -m 0700 /data \
    && install -d -o 10001 -g 10001 -m 0750 /run/agent-node
COPY --from=build /opt/agent-node /opt/agent-node
ENV PATH=/opt/agent-node/bin:$PATH AGENT_NODE_HOME=/data/home HF_HOME=/data/models
USER 10001:10001
VOLUME /data
EXPOSE 7702
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:7702/healthz', timeout=5)"]
ENTRYPOINT ["agent-node"]
CMD ["serve", "--port", "7701", "--peer-host", "0.0.0.0", "--peer-port", "7702"]
