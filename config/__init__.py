import sys

# uv installs no bytecode, and many container images set PYTHONDONTWRITEBYTECODE. Together they would make
# every command compile Django again, which more than doubles the time that it takes to start.
sys.dont_write_bytecode = False
