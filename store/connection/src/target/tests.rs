//! URLs as people and frameworks write them.

use super::*;

#[test]
fn a_location_keeps_the_place_and_drops_the_password() {
    for (url, location, password) in [
        ("postgresql://ann:p%40ss@db:6432/shop", "postgres://ann@db:6432/shop", Some("p@ss")),
        ("postgres://ann:p@s#s@db:1/shop", "postgres://ann@db:1/shop", Some("p@s#s")),
        ("postgres://ann@db:1/shop?PassWord=a@b&sslpassword=c", "postgres://ann@db:1/shop", Some("a@b")),
        ("postgres://ann@/shop?host=/run/pg&port=1", "postgres://ann@:1/shop?host=/run/pg", None),
        ("postgres://ann@%2Frun%2Fpg:1/shop", "postgres://ann@:1/shop?host=/run/pg", None),
        ("postgresql+psycopg://ann@[::1]:1/my%20db?schema=public", "postgres://ann@[::1]:1/my%20db", None),
        ("mariadb://ann:x@db/shop?ssl-mode=REQUIRED", "mysql://ann@db/shop?sslmode=REQUIRED", Some("x")),
        ("mysql://ann@localhost/shop?socket=/run/my.sock", "mysql://ann@/shop?socket=/run/my.sock", None),
        ("sqlite:///data/my%20shop.db?mode=rwc", "sqlite:/data/my shop.db", None),
        ("data/100%?.db", "sqlite:data/100%25%3F.db", None),
    ] {
        let target = Target::typed(url).unwrap();
        assert_eq!(format!("{target:?}"), location);
        assert_eq!(target.password.map(|password| password.text).as_deref(), password);
        assert_eq!(Target::parse(location).unwrap().location(), location);
    }
}

#[test]
fn no_part_of_an_unescaped_password_is_ever_shown() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..5000 {
        let pieces = ["777", "zz", "/", "?", "@", ":", "#", "&", "=", "%", "[", ","];
        let password: String = (0..random.usize(1..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let url = format!("postgres://ann:{password}@db:1/shop");
        let shown = Target::typed(&url).map_or_else(|error| error.to_string(), |target| target.location());
        assert!(!shown.contains("777") && !shown.contains("zz"), "{url} shows as {shown}");
    }
}

#[test]
fn whatever_redirects_a_connection_changes_its_endpoint() {
    let endpoint = |url: &str| Target::parse(url).unwrap().server().unwrap().endpoint();
    let usual = endpoint("postgres://ann@db:1/shop");
    assert_eq!(endpoint("postgres://ann@db:1/other?sslmode=require"), usual);
    for parameter in ["host=elsewhere", "host=/tmp", "hostaddr=192.0.2.1", "port=2", "user=bob"] {
        assert_ne!(endpoint(&format!("postgres://ann@db:1/shop?{parameter}")), usual);
    }
}

#[test]
fn a_url_that_names_no_single_database_is_refused() {
    for url in ["mysql://ann@db", "sqlite::memory:", "postgres://a,b/shop", "oracle://ann:secret@db/shop"] {
        let error = Target::typed(url).unwrap_err().to_string();
        assert!(error.contains("it must") && !error.contains("secret"), "{error}");
    }
}
