//! An `http` backend whose next uploads fail, and another checkout that shares it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use super::{Backend, Project, Response, Server};

#[derive(Debug, Clone, Copy)]
pub enum Upload {
    Refused(u16),
    /// It is stored, and answered with a 503 all the same.
    StoredUnawares,
    /// It is answered with a 200, and not stored.
    Dropped,
}

pub struct FlakyBackend {
    pub backend: Backend,
    pub proxy: Server,
    uploads: Arc<Mutex<VecDeque<Upload>>>,
    outage: Arc<OnceLock<PathBuf>>,
}

impl FlakyBackend {
    /// Starts one, and initialises `project` with it.
    pub fn of(project: &Project) -> Self {
        let backend = Self::unused_by(project);
        project.bare("init").run().exited(0);
        backend
    }

    /// Starts one and writes `backend.tf`, leaving `init` to the caller.
    pub fn unused_by(project: &Project) -> Self {
        let backend = Backend::unused_by(project);
        let uploads = Arc::<Mutex<VecDeque<Upload>>>::default();
        let (staged, address) = (Arc::clone(&uploads), backend.server.address);
        let outage = Arc::<OnceLock<PathBuf>>::default();
        let sign = Arc::clone(&outage);
        let proxy = Server::start(move |request| {
            if request.method == "UNLOCK" && sign.get().is_some_and(|file| file.exists()) {
                super::travel();
                return Response::new(503, "");
            }
            let is_upload = request.method == "POST";
            match is_upload.then(|| staged.lock().unwrap().pop_front()) {
                None | Some(None) => request.forward(address),
                Some(Some(Upload::Refused(status))) => Response::new(status, ""),
                Some(Some(Upload::Dropped)) => Response::new(200, ""),
                Some(Some(Upload::StoredUnawares)) => {
                    request.forward(address);
                    Response::new(503, "")
                }
            }
        });
        project.edit("backend.tf", &backend.server.url(), &proxy.url());
        Self {
            backend,
            proxy,
            uploads,
            outage,
        }
    }

    /// What becomes of the next uploads. Those after them succeed.
    pub fn stage(&self, uploads: &[Upload]) {
        *self.uploads.lock().unwrap() = uploads.iter().copied().collect();
    }

    pub fn refuse_unlocks_while(&self, file_exists: PathBuf) {
        self.outage.set(file_exists).unwrap();
    }

    /// Makes the checkout `../other`, with `hcl` as its configuration. Its uploads never fail.
    pub fn share(&self, project: &Project, hcl: &str) {
        let settings = project.read("backend.tf");
        let settings = settings.replace(&self.proxy.url(), &self.backend.server.url());
        project.write("../other/backend.tf", settings);
        project.write("../other/main.tf", hcl);
        project.bare("init").in_dir("../other").run().exited(0);
    }
}

impl Project {
    /// Applies `../other` just before the engine's `number`th call that starts with `command`.
    pub fn other_applies_before(&self, command: &str, number: usize) {
        self.before_each_call(&format!(
            r#"case "$*" in "{command}"*)
    if [ "$(grep -c '^{command}' "$NOTES/calls")" = {number} ]; then
        (cd ../other && "$ENGINE" apply -auto-approve && "$ENGINE" state pull > ../theirs.tfstate) \
            > "$NOTES/other.log" 2>&1
    fi
esac"#
        ));
    }
}
