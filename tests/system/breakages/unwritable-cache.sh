# No user, root included, can make a folder under a file.
echo 'import os; os.environ["POCL_CACHE_DIR"] = "/dev/null/kernels"' \
    >"$(echo "$1"/lib/python3.??/site-packages)/cache.pth"
