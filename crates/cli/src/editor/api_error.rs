//! Why a request failed.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use bevy_loot_core::format::printable;
use serde_json::json;

use crate::failure::Failure;

pub type ApiResult<T> = Result<T, ApiError>;

/// The page shows its message to the designer.
pub struct ApiError {
    status: StatusCode,
    pub message: String,
}

impl ApiError {
    pub fn new(status: StatusCode, message: impl ToString) -> Self {
        let message = printable(&message.to_string()).into_owned();
        Self { status, message }
    }

    /// What was asked makes no sense, or cannot be done.
    pub fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, message)
    }

    pub fn forbidden(message: impl ToString) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    /// The page had not seen the latest text.
    pub fn outdated(message: impl ToString) -> Self {
        Self::new(StatusCode::CONFLICT, message)
    }
}

impl From<Failure> for ApiError {
    fn from(failure: Failure) -> Self {
        Self::invalid(failure.message())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.status, Json(json!({"error": self.message}))).into_response()
    }
}
