# shellcheck shell=bash
# Make the API reference from the headers, in build/docs/html.
install_packages doxygen
rm -rf build/docs
mkdir -p build/docs
doxygen docs/Doxyfile
echo "Open $PWD/build/docs/html/index.html"
