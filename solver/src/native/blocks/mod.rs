//! The perspective bound with a block-diagonal D, for columns that are dependent, collinear or grouped.
//!
//! `partition` chooses the blocks and `split` their matrices. `bound` evaluates the bound at the x that `shares` finds,
//! from each block's `menu` and a `knapsack` over them, against a `goal`. `search` branches and screens with it.

mod block;
mod bound;
mod goal;
mod knapsack;
mod levels;
mod menu;
mod partition;
mod search;
mod shares;
mod split;
mod table;

pub(super) use self::search::{Blocks, any_size};
