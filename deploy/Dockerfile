FROM python:3.11-slim
COPY . /source
RUN pip install --no-cache-dir "/source[postgres]" && useradd --create-home --uid 1000 gated && install -d -o gated /project
USER gated
WORKDIR /project
ENTRYPOINT ["gated"]
