# BASE is any Debian or Ubuntu image whose python3 package is 3.11 or newer. See docs/gpus.md.
ARG BASE=debian:12-slim

FROM ${BASE} AS python
USER 0
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates git python3 tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 crashbot \
    && useradd --uid 10001 --gid 10001 --home-dir /data --no-create-home --no-log-init crashbot \
    && install --directory --owner crashbot --group crashbot --mode 700 /data
ENV CRASHBOT_DATA_DIR=/data PYTHONUNBUFFERED=1
WORKDIR /data
# tini passes signals on, and reaps what a killed child leaves behind.
ENTRYPOINT ["tini", "-s", "--", "crashbot"]

FROM python AS build
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3-venv \
    && /usr/bin/python3 -m venv /opt/crashbot
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
# The dependencies come first, so that a change to the code does not fetch them again.
# Both secrets are optional: they are for a package mirror.
COPY pyproject.toml constraints.txt ./
RUN --mount=type=secret,id=pip,target=/etc/pip.conf --mount=type=secret,id=certificates \
    /usr/bin/python3 -c 'import tomllib; print(*tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"], sep="\n")' > requirements.txt \
    && /opt/crashbot/bin/pip install --constraint constraints.txt --requirement requirements.txt \
    && find /opt/crashbot/lib/*/site-packages/scipy /opt/crashbot/lib/*/site-packages/sklearn -name tests -prune -exec rm -r {} +
COPY . .
RUN --mount=type=secret,id=pip,target=/etc/pip.conf --mount=type=secret,id=certificates \
    /opt/crashbot/bin/pip install --no-deps .

# For GPU machines. BASE brings CUDA and the project's toolchain.
FROM python AS runner
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        bubblewrap gdb python3-dev python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && ln -s /opt/crashbot/bin/crashbot /usr/local/bin/
COPY --from=build /opt/crashbot /opt/crashbot
USER 10001:10001
VOLUME /data
CMD ["repro", "--help"]

# Last, so that it is the default target.
FROM python AS server
RUN ln -s /opt/crashbot/bin/crashbot /usr/local/bin/
COPY --from=build /opt/crashbot /opt/crashbot
USER 10001:10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["/usr/bin/python3", "-Ic", "import http.client as http; server = http.HTTPConnection('127.0.0.1', 8000); server.request('GET', '/healthz'); exit(server.getresponse().status != 200)"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
