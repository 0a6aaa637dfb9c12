//! What an argument is built from: resources, data sources and files.
