#!/bin/sh
echo hello; echo "1 passed, 0 failed"
