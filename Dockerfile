# One image for the server and the workers. Add your agents and your projects' tools in an image built on it.
FROM node:22-slim AS node

FROM python:3.13-slim AS build
COPY --from=node /usr/local /opt/node
ENV PATH=$PATH:/opt/node/bin
COPY . /source
RUN python -m venv /opt/gema0 \
    && /opt/gema0/bin/pip install --no-cache-dir /source \
    && test -f /opt/gema0/lib/python3.13/site-packages/gema0/api/static/index.html

FROM python:3.13-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home gema0 \
    && install -d -o gema0 /data
COPY --from=build /opt/gema0 /opt/gema0
ENV PATH=$PATH:/opt/gema0/bin GEMA0_HOME=/data/home GEMA0_WORKSPACES_ROOT=/data/workspaces GEMA0_LOG_FORMAT=json
USER gema0
VOLUME /data
EXPOSE 8420
# Something must collect the processes that agents leave behind.
ENTRYPOINT ["tini", "--", "gema0"]
CMD ["serve", "--host", "0.0.0.0"]
