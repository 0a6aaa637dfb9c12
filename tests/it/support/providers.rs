//! Real providers, installed from local files and kept on loopback. For `full::` tests.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use super::{Project, Response, Server, tool};

impl Project {
    /// Runs `init` with providers such as `aws-3.74.1`.
    #[track_caller]
    pub fn with_providers(mut self, providers: &[&str]) -> Self {
        let plugins = self.offer_providers(providers);
        self.bare("init -plugin-dir").arg(plugins).run().exited(0);
        self
    }

    /// Makes a folder for `-plugin-dir` that every engine understands.
    pub fn offer_providers(&mut self, providers: &[&str]) -> PathBuf {
        self.keep_on_loopback();
        let plugins = self.beside("plugins");
        for provider in providers {
            let (name, version) = provider.split_once('-').unwrap();
            let file = format!("terraform-provider-{name}_v{version}");
            let installed = tool(&format!("terraform-provider-{provider}"));
            let binary = find_file(&installed, &file)
                .unwrap_or_else(|| panic!("no {file} in {installed:?}"));
            let tree = |registry| {
                plugins.join(format!(
                    "{registry}/hashicorp/{name}/{version}/{}",
                    platform()
                ))
            };
            // 0.12 looks in the folder itself.
            for dir in [
                tree("registry.terraform.io"),
                tree("registry.opentofu.org"),
                plugins.clone(),
            ] {
                fs::create_dir_all(&dir).unwrap();
                symlink(&binary, dir.join(binary.file_name().unwrap())).unwrap();
            }
        }
        plugins
    }

    /// Cloud providers look for metadata and identity services even with static credentials. This
    /// sends every such request to a local proxy that refuses it.
    pub fn keep_on_loopback(&mut self) {
        if self.deny_proxy.is_some() {
            return;
        }
        let proxy = Server::start(|_| Response::new(403, ""));
        for name in [
            "HTTP_PROXY",
            "HTTPS_PROXY",
            "http_proxy",
            "https_proxy",
            "AWS_METADATA_URL",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT",
        ] {
            self.set_env(name, proxy.url());
        }
        for name in ["NO_PROXY", "no_proxy"] {
            self.set_env(name, "127.0.0.1");
        }
        for name in [
            "TF_CLI_CONFIG_FILE",
            "AWS_CONFIG_FILE",
            "AWS_SHARED_CREDENTIALS_FILE",
        ] {
            self.set_env(name, "/dev/null");
        }
        self.set_env("AWS_EC2_METADATA_DISABLED", "true");
        self.set_env("GCE_METADATA_HOST", proxy.address.to_string());
        self.deny_proxy = Some(proxy);
    }
}

fn platform() -> String {
    let os = if cfg!(target_os = "macos") {
        "darwin"
    } else {
        "linux"
    };
    let arch = if cfg!(target_arch = "aarch64") {
        "arm64"
    } else {
        "amd64"
    };
    format!("{os}_{arch}")
}

fn find_file(dir: &Path, prefix: &str) -> Option<PathBuf> {
    fs::read_dir(dir).ok()?.flatten().find_map(|entry| {
        if entry.file_type().ok()?.is_dir() {
            return find_file(&entry.path(), prefix);
        }
        entry
            .file_name()
            .to_str()?
            .starts_with(prefix)
            .then(|| entry.path())
    })
}
