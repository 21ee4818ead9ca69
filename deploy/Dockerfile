# One image for replicas, workers and Chroma, whose client and server then match. Never built by CI.
FROM python:3.12-slim
COPY pyproject.toml requirements.lock README.md LICENSE /source/
COPY oldhand /source/oldhand
RUN pip install --no-cache-dir --constraint /source/requirements.lock '/source[fleet]' \
    && useradd --create-home oldhand \
    && install -d -o oldhand /data /home/oldhand/.cache
USER oldhand
WORKDIR /home/oldhand
ENTRYPOINT ["oldhand"]
