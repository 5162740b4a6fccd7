//! Opens a connection to PostgreSQL, with `rustls` or with the game's own TLS library.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};
use tokio_postgres::{
    Client, Config, Error, Socket,
    tls::{MakeTlsConnect, TlsConnect},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::error::StoreError;

/// Opens a connection on the current runtime. It hides the type of the TLS library.
pub(super) type Connector =
    Arc<dyn Fn(Config) -> BoxFuture<'static, Result<Client, Error>> + Send + Sync>;

pub(super) fn connector<T>(tls: T) -> Connector
where
    T: MakeTlsConnect<Socket> + Clone + Send + Sync + 'static,
    T::Stream: Send,
    T::TlsConnect: Send,
    <T::TlsConnect as TlsConnect<Socket>>::Future: Send,
{
    Arc::new(move |config| {
        let tls = tls.clone();
        Box::pin(async move {
            let (client, connection) = config.connect(tls).await?;
            tokio::spawn(connection);
            Ok(client)
        })
    })
}

/// Which certificates of a server are accepted.
#[derive(Clone, Copy)]
pub(super) enum Trust<'a> {
    Anyone,
    /// Those that an authority in this file has signed.
    AnyNameFrom(&'a str),
    /// The same, if they have the name of the host.
    HostFrom(&'a str),
    /// The same, with the authorities that the operating system trusts.
    System,
}

pub(super) fn built_in(trust: Trust<'_>) -> Result<Connector, StoreError> {
    let authorities = match trust {
        Trust::Anyone => None,
        Trust::AnyNameFrom(file) | Trust::HostFrom(file) => {
            let read = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
            let unreadable = |error| StoreError::config(format!("`sslrootcert`: {error}"));
            Some(read.map_err(unreadable)?)
        }
        Trust::System => Some(rustls_native_certs::load_native_certs().certs),
    };
    let roots = authorities.map(|authorities: Vec<_>| {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(authorities);
        roots
    });
    if roots.as_ref().is_some_and(RootCertStore::is_empty) {
        return Err(StoreError::config(
            "found no certificate of an authority; name a PEM file with `sslrootcert`",
        ));
    }
    #[allow(
        deprecated,
        reason = "`aws-lc-rs` would add a large C library to the build"
    )]
    let provider = crypto::ring::default_provider();
    let verifier = Verifier {
        roots,
        checks_name: matches!(trust, Trust::HostFrom(_) | Trust::System),
        algorithms: provider.signature_verification_algorithms,
    };
    let mut config = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(StoreError::config)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    // `sslnegotiation=direct` needs it.
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(connector(MakeRustlsConnect::new(config)))
}

/// The verifier of `rustls` always checks both the authority and the name.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let parsed = ParsedCertificate::try_from(certificate)?;
            let all = self.algorithms.all;
            verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, all)?;
            if self.checks_name {
                verify_server_name(&parsed, host)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
