FROM node:22-bookworm-slim AS node

FROM python:3.11-slim-bookworm AS build
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
WORKDIR /source
COPY . .
RUN pip wheel --no-deps --wheel-dir /wheel .
# The development lock holds the extra's versions too. As a constraint, it installs nothing itself.
RUN python -m venv /opt/acumark \
    && /opt/acumark/bin/pip install --constraint requirements/dev.txt "$(echo /wheel/*.whl)[cluster,sso]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home acumark && install -d -o acumark -g acumark -m 700 /data /cache
COPY --from=build /opt/acumark /opt/acumark
ENV PATH=/opt/acumark/bin:$PATH ACUMARK_HOME=/data XDG_CACHE_HOME=/cache PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/acumark
VOLUME /data /cache
EXPOSE 8000
CMD ["acumark", "serve", "--host", "0.0.0.0"]
